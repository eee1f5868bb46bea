import { isList, isMap, type Value } from '../core/value.js';
import type { Path } from '../steps/settings/problems.js';
import type { Findings } from './findings.js';

const MARK = /\$\{\{/;

/** What to write in its place, by where it stands. */
const WAYS = {
  setting:
    'Declare a parameter, give it the value under the action\'s "parameters", and write @{pipeline().parameters.NAME} here.',
  default:
    'Give the value under the action\'s "parameters", or name the parameter after its workflow_dispatch input. A default may use @{...}.',
  connection: 'Write { env: NAME }, and set that variable under "env" in the workflow.',
};

/** Refuses GitHub's own expressions, which here would stay as text. Returns whether there was one. */
export function checkNoWorkflowSyntax(
  value: Value | undefined,
  path: Path,
  place: keyof typeof WAYS,
  findings: Findings,
): boolean {
  if (isList(value) || isMap(value)) {
    const parts = isList(value) ? [...value.entries()] : Object.entries(value);
    return parts.filter(([key, part]) => checkNoWorkflowSyntax(part, [...path, key], place, findings)).length > 0;
  }
  const offset = typeof value === 'string' ? value.search(MARK) : -1;
  if (offset >= 0)
    findings.add(path, `GitHub fills in \${{ }} only in a workflow, not in a pipeline. ${WAYS[place]}`, offset);
  return offset >= 0;
}
