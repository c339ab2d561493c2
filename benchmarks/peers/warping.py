"""Dynamic time warping."""

import numpy as np
from dtaidistance import dtw_ndim


def path():
    return dtw_ndim.warping_path(*np.load("tracks.npy"), use_c=True)
