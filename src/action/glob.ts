import { globSync } from 'tinyglobby';

/** `patterns` has one glob on each line. */
export function filesMatching(patterns: string): string[] {
  // A runner's own paths have backslashes on Windows, which a glob would take for escapes.
  const globs = patterns.split('\n').map((line) => line.trim().replaceAll('\\', '/'));
  return globSync(globs.filter(Boolean), { dot: true }).sort();
}
