"""From a fixed depth camera to the floor, a collision map, the tracks of people and the places of objects."""
