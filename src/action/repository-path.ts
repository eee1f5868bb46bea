import { relative, sep } from 'node:path';

/** A file as GitHub names it: from the root of the checkout, with forward slashes. */
export function repositoryPath(file: string): string {
  return relative(process.env.GITHUB_WORKSPACE || '.', file).replaceAll(sep, '/');
}
