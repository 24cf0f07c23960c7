%YAML 1.2
---
gaitway_format: 1
image_width: 160
image_height: 120
fps: 15.
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 114.25184053936917, 0., 79.5, 0., 114.25184053936917, 59.5,
       0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [ 0., 0., 0., 0., 0. ]
