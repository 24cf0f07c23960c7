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
   data: [ 1.8360952172129503, 0.86511385523796414, -0.56491592254942458 ]
tvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ -2.035041629605044e-16, 0.64090858317667732,
       5.7424864665341895 ]
