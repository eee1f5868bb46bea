version: 2
updates:
  # An update to a bundled library fails CI until `npm run bundle` is run and dist/ is committed on its branch.
  - package-ecosystem: npm
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      compatible:
        update-types: [minor, patch]
    ignore:
      # The types follow the oldest supported Node, and ncc does not run with TypeScript 7.
      - dependency-name: "@types/node"
        update-types: ["version-update:semver-major"]
      - dependency-name: typescript
        versions: [">=7"]
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: weekly
    groups:
      actions:
        patterns: ["*"]
