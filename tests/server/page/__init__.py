"""The page of `mtrain serve`, in real browsers. As a package, its tests can share one."""
