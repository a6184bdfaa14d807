about: Installs from PyPI with pip, uv, Poetry or PDM, but does not upload.
allow:
  - GET,HEAD pypi.org
  - GET,HEAD files.pythonhosted.org
caches: ["{cache}/pypi"]
env:
  PIP_CACHE_DIR: "{cache}/pypi/pip"
  UV_CACHE_DIR: "{cache}/pypi/uv"
  POETRY_CACHE_DIR: "{cache}/pypi/poetry"
  PDM_CACHE_DIR: "{cache}/pypi/pdm"
