"""Where the work runs: the back end, the mesh of devices, and the hosts that share it."""
