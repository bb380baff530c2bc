"""For DEAP scripts, whose individuals are the user's own objects: running and watching them."""
