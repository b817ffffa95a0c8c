"""Does a network's change predict how well an image masks a target? (Dekel, §3)"""
