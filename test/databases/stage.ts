import { type EngineOptions, runInProcess } from '../support/engine.js';
import { type Files, newDirectory, readFiles, writeFiles } from '../support/files.js';
import { newDatabase } from '../support/postgres.js';

/** Steps, with the connection `db` and the variable `result`. */
export function pipelineOf(steps: object[]): string {
  return JSON.stringify({ connections: { db: { env: 'DB' } }, variables: { result: [] }, steps });
}

export const table = (name: string) => ({ connection: 'db', table: name });

/** A database with this schema, and a folder with these files as `storage`. */
export async function newStage(schema: string, files: Files = {}) {
  const [database, root] = await Promise.all([newDatabase(), newDirectory()]);
  await database.query(schema);
  await writeFiles(root, files);
  const attempt = (steps: object[], options: EngineOptions = {}) =>
    runInProcess(pipelineOf(steps), root, { env: { DB: database.url }, ...options });
  return {
    ...database,
    root,
    attempt,
    /** Throws unless the run succeeds. */
    async run(steps: object[], options?: EngineOptions) {
      const report = await attempt(steps, options);
      if (report.status !== 'Succeeded') throw new Error(JSON.stringify(report));
      return report;
    },
    /** Every error of a run that must fail. */
    async errorsOf(steps: object[], options?: EngineOptions) {
      const report = await attempt(steps, options);
      if (report.status !== 'Failed') throw new Error(`The run did not fail: ${JSON.stringify(report)}`);
      return [report, ...report.steps, ...report.files].map(({ error }) => error ?? '').join('\n');
    },
    /** As PostgreSQL spells them, sorted. Null is bare, and empty text is `""`. */
    rows: async (name: string) =>
      (await database.query(`select found::text as row from ${name} found order by 1`)).map(({ row }) => row),
    read: (prefix: string) => readFiles(root, prefix),
  };
}
