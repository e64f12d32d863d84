"""Names for the arrays that the core passes around.

Each name is a type to mypy and, through its metadata, part of a compiled kernel's signature.
"""

from typing import Annotated, Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = Annotated[NDArray[np.floating[Any]], numba.float64[::1]]
Matrix = Annotated[NDArray[np.floating[Any]], numba.float64[:, ::1]]
Matrices = Annotated[NDArray[np.floating[Any]], numba.float64[:, :, ::1]]
Ints = Annotated[NDArray[np.int64], numba.int64[::1]]
Labels = Annotated[NDArray[np.int32], numba.int32[::1]]
Flags = Annotated[NDArray[np.bool_], numba.boolean[::1]]
FlagRows = Annotated[NDArray[np.bool_], numba.boolean[:, ::1]]
