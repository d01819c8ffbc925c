"""The Berkeley benchmark (Arbeláez, Maire, Fowlkes and Malik 2011). Arrays in, counts out."""
