"""Names the device in a benchmark's results."""


def described(lib: str) -> dict[str, str]:
    """What to add to each row of `lib`. Its peers run on the same hardware as gpuarray."""
    if lib != "gpuarray":
        return {}
    import gpuarray

    info = gpuarray.device(None).info
    cores = "" if info["is_gpu"] else f", {info['compute_units']} cores"
    return {"device": f"{info['name']}{cores}"}
