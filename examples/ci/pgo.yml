# For .github/workflows/. The variable BUILD_IMAGE names a container image with your compiler, Git and pgokit.
name: PGO

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  release:
    if: github.event_name == 'push' || github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: ${{ vars.BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: ci/pgo release
      - uses: actions/upload-artifact@v4
        with:
          name: query
          path: ci/build/query
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: ci/build/report.html

  # Leaves the new profile on a branch, to be reviewed and merged.
  train:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container:
      image: ${{ vars.BUILD_IMAGE }}
      options: --cap-add=SYS_PTRACE
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: ci/pgo train
      - run: git config --global --add safe.directory "$PWD"
      - run: git -c user.name=CI -c user.email=ci@localhost commit -m "Record the profile again" ci/query.prof
      - run: git push --force origin HEAD:refs/heads/new-profile
