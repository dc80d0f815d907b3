name: Prepare
description: Installs Node, the system programs that the tests need, and the project's libraries
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 22
        package-manager-cache: false
    - name: Allow the user namespaces that bubblewrap and the golden tasks use
      if: runner.os == 'Linux'
      shell: bash
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
    - shell: bash
      run: .ci/packages && node scripts/bootstrap.mjs
