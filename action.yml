name: postern
description: Installs postern, and a shell that runs a step behind its fence.
branding: {icon: shield, color: gray-dark}
inputs:
  archive:
    description: The path of a postern archive to install. By default, that of the release in `uses:` is downloaded.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install"'
      env:
        ARCHIVE: ${{ inputs.archive }}
        RELEASE_URL: ${{ github.server_url }}/${{ github.action_repository }}/releases/download/${{ github.action_ref }}
