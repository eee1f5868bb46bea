import { expect, test } from '@jest/globals';
import { type EngineOptions, fileRows, runInProcess, stepStatuses } from '../support/engine.js';
import { newFolder } from '../support/storage.js';

export interface Case extends EngineOptions {
  readonly name: string;
  readonly pipeline: string;
  /** The run fails with an error that holds this text. Without it the run succeeds. */
  readonly fails?: string;
  readonly steps?: Record<string, string>;
  readonly variables?: Record<string, unknown>;
  readonly rows?: string[];
  readonly failedItems?: unknown[];
  /** The names in `out/` afterwards. */
  readonly written?: string[];
}

export const INPUT = { 'in/a.csv': 'id\n1\n', 'in/b.csv': 'id\n2\n', 'in/c.csv': 'id\n3\n', 'in/empty.csv': '' };

/** Runs each case against a folder that holds `INPUT`. */
export function testCases(cases: Case[]): void {
  test.each(cases.map((one) => [one.name, one] as const))('%s', async (_, expected) => {
    const storage = await newFolder(INPUT);
    const report = await runInProcess(expected.pipeline, storage.connection, expected);

    expect({ status: report.status, error: report.error }).toEqual(
      expected.fails ? { status: 'Failed', error: expect.stringContaining(expected.fails) } : { status: 'Succeeded' },
    );
    if (expected.steps) expect(stepStatuses(report)).toMatchObject(expected.steps);
    for (const [name, value] of Object.entries(expected.variables ?? {})) expect(report.variables[name]).toEqual(value);
    if (expected.rows) expect(fileRows(report)).toEqual(expected.rows);
    if (expected.failedItems) expect(report.failedItems).toEqual(expected.failedItems);
    if (expected.written)
      expect(Object.keys(await storage.dump('out/'))).toEqual(expected.written.map((name) => `out/${name}`));
  });
}
