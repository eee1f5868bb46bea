import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { toPipelineError } from '../core/error.js';
import { EXIT_CODES } from '../report/report.js';
import { NEXT_STEPS, PIPELINE, PIPELINE_PATH, WORKFLOW, WORKFLOW_PATH } from './starter.js';

const FILES = new Map([
  [PIPELINE_PATH, PIPELINE],
  [WORKFLOW_PATH, WORKFLOW],
]);

/** Writes both files or neither. Returns the exit code. */
export function initCommand(): number {
  const written: string[] = [];
  try {
    // Unlike stat, lstat sees a dangling link.
    const taken = [...FILES.keys()].filter((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (taken.length > 0) return refuse(taken.map((path) => `${path}: It already exists, and init replaces nothing.`));
    for (const [path, text] of FILES) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: 'wx' });
      written.push(path);
    }
  } catch (error) {
    for (const path of written) rmSync(path);
    return refuse([`Cannot write the starter files: ${toPipelineError(error).message}`]);
  }
  for (const path of written) console.info(`Wrote ${path}`);
  console.info(NEXT_STEPS);
  return EXIT_CODES.Succeeded;
}

function refuse(problems: readonly string[]): number {
  console.error([...problems, 'No file was written.'].join('\n'));
  return EXIT_CODES.Invalid;
}
