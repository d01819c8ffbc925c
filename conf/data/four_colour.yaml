name: four_colour
