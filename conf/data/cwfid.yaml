# In masks the plants are black. In annotations crop is green, and weed is red.
name: cwfid
labels: masks
