%YAML 1.2
---
gaitway_format: 1
image_width: 400
image_height: 300
fps: 15.
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 275.27638409423469, 0., 199.5, 0., 275.27638409423469, 149.5,
       0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [ -0.12, 0.0144, 0., 0., 0. ]
rvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ 0.89151659644087711, 2.1523114582082647, -1.4044263215671244 ]
tvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ -5.7332651457209899e-16, 0.6407205226959356,
       5.7445171434852762 ]
