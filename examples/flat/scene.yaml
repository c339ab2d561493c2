map: flat.map
places:
  table: [9, 1.5]
  sofa: [9, 5.5]
  desk: [1, 0.5]
  door: [0.5, 6.5]
