"""Networks, and the tensors that they read."""

import warnings

# Importing PyG gives this warning, about code that we never run.
warnings.filterwarnings("ignore", "`torch.jit.script` is not supported", FutureWarning)
