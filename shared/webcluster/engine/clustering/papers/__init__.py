"""The named algorithms: those of the two papers, and the classics that they are compared with."""
