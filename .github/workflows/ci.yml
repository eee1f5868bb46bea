name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  sql-server:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    services:
      mssql:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          # The server lasts only as long as the job, and listens on loopback.
          MSSQL_SA_PASSWORD: Job-${{ github.run_id }}
        ports: ["127.0.0.1:1433:1433"]
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -b -U sa -P $MSSQL_SA_PASSWORD -Q 'SELECT 1'"
          --health-interval 5s --health-retries 24
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci --no-audit --no-fund
      - name: Create a database
        env:
          CONTAINER: ${{ job.services.mssql.id }}
        run: |
          docker exec "$CONTAINER" /opt/mssql-tools18/bin/sqlcmd -C -b -U sa -P "Job-$GITHUB_RUN_ID" -Q 'CREATE DATABASE test'
      - run: npm test -- test/databases/sqlserver
        env:
          FRESHMART_TEST_SQLSERVER: sqlserver://sa:Job-${{ github.run_id }}@127.0.0.1/test?TrustServerCertificate=true

  # The bundle as users run it: installed, as the CLI and as the action, on folders and Azurite.
  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci --no-audit --no-fund
      - run: npm test -- test/e2e test/shipping test/stores/contract
        shell: bash
