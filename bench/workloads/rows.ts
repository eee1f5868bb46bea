import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, isOnPath } from '../measure.js';
import { type Job, type Stage, simulated } from '../places.js';
import { checker, type Format } from '../rows/check.js';
import { csvTable, duckdbCopy, jsonLinesTable } from '../rows/duckdb.js';
import { type Column, distinctValues, longText, manyColumns, manyNulls, type Sample, sales } from '../rows/samples.js';
import { type Expected, FILE_NAME, writeSample } from '../rows/sources.js';
import type { Race, Setting, Workloads } from '../workload.js';

/** A copy whose source is in place. Its sink is `out/all`, with the extension of `format`. */
interface Conversion {
  readonly format: Format;
  readonly expected: Expected;
  /** The product's step, less its `to`. */
  readonly copy: object;
  /** What DuckDB reads. */
  readonly table: string;
  /** Miller's arguments, where it can do the job. */
  readonly mlr?: string;
}

type Convert = (folder: string, sample: Sample) => Conversion;

const asText = (columns: readonly Column[]): Column[] => columns.map(({ name }) => ({ name, type: 'string' }));

/** The product's `columns`. */
function typesOf(columns: readonly Column[]): object {
  return Object.fromEntries(
    columns.map(({ name, type }) => [name, { type, ...(type === 'decimal' && { format: '0.00' }) }]),
  );
}

function pipelineOf(copy: object, to: string): object {
  return { connections: { storage: './' }, steps: [{ copy: { ...copy, to } }] };
}

function mergeCsv(folder: string, sample: Sample, namesFiles = false): Conversion {
  return {
    format: 'csv',
    expected: writeSample(folder, sample, { namesFiles }),
    copy: { from: 'in/', merge: true, ...(namesFiles && { addColumns: { [FILE_NAME.name]: '$$FILENAME' } }) },
    table: csvTable('in', asText(sample.columns), namesFiles),
    mlr: namesFiles ? '--csv cat --filename' : '--csv cat',
  };
}

function expectTypes(folder: string, sample: Sample): Conversion {
  const columns = typesOf(sample.columns.filter(({ type }) => type !== 'string'));
  return {
    format: 'csv',
    expected: writeSample(folder, sample),
    copy: { from: 'in/', merge: true, expect: { columns } },
    table: csvTable('in', sample.columns),
  };
}

function csvToJsonLines(folder: string, sample: Sample): Conversion {
  return { ...mergeCsv(folder, sample), format: 'jsonl', mlr: '--icsv --ojsonl cat' };
}

function csvToParquet(folder: string, sample: Sample): Conversion {
  const from = { path: 'in/', ...(sample.hasNulls && { csv: { nullValue: '' } }) };
  return {
    format: 'parquet',
    expected: writeSample(folder, sample),
    copy: { from, merge: true, columns: typesOf(sample.columns) },
    table: csvTable('in', sample.columns),
  };
}

function jsonLinesToParquet(folder: string, sample: Sample): Conversion {
  return {
    format: 'parquet',
    expected: writeSample(folder, sample, { format: 'jsonl' }),
    copy: { from: 'in/', merge: true, columns: typesOf(sample.columns) },
    table: jsonLinesTable('in', sample.columns),
  };
}

/** DuckDB writes the source if it can, so that the product does not read a layout of its own choosing. */
function parquetToCsv(folder: string, sample: Sample): Conversion {
  const source = 'parquet/all.parquet';
  const { expected, copy, table } = csvToParquet(folder, sample);
  mkdirSync(join(folder, 'parquet'));
  writeFileSync(join(folder, 'source.yml'), JSON.stringify(pipelineOf(copy, source)));
  const [program = '', ...args] = isOnPath('duckdb') ? duckdbCopy(table, source) : [...CLI, 'run', 'source.yml'];
  execFileSync(program, args, { cwd: folder, stdio: 'pipe' });
  rmSync(join(folder, 'in'), { recursive: true });
  return { format: 'csv', expected, copy: { from: source }, table: `read_parquet('${source}')` };
}

function empty(path: string): void {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(path);
}

function onDisk(sampleOf: (setting: Setting) => Sample, convert: Convert): (setting: Setting) => Race {
  return (setting) => {
    const { folder } = setting;
    const { format, expected, copy, table, mlr } = convert(folder, sampleOf(setting));
    const sink = `out/all.${format}`;
    const check = checker(format, expected);
    return {
      pipeline: pipelineOf(copy, sink),
      peers: {
        duckdb: duckdbCopy(table, sink),
        ...(mlr && { mlr: ['sh', '-c', `exec mlr --infer-none ${mlr} in/*.csv > ${sink}`] }),
      },
      reset: () => empty(join(folder, 'out')),
      isRight: () => check(readFileSync(join(folder, sink))),
    };
  };
}

/** The sales sample, from one container to another. There is no peer: DuckDB downloads its Azure extension. */
async function betweenBlobs(stage: Stage, convert: Convert): Promise<Job> {
  const { folder, place } = stage;
  const { format, expected, copy } = convert(folder, sales(stage));
  const [source, sink] = [place('one', 'landing'), place('one', 'raw')];
  for (const file of readdirSync(join(folder, 'in'))) await source.write(file, readFileSync(join(folder, 'in', file)));
  const name = `all.${format}`;
  const check = checker(format, expected);
  return {
    steps: [{ copy: { ...copy, from: source.location, to: { ...sink.location, path: sink.location.path + name } } }],
    reset: () => sink.fill([]),
    isRight: async () => check(await sink.read(name)),
  };
}

export const ROWS: Workloads = {
  'merge-csv': onDisk(sales, mergeCsv),
  'add-column': onDisk(sales, (folder, sample) => mergeCsv(folder, sample, true)),
  'csv-to-parquet': onDisk(sales, csvToParquet),
  expect: onDisk(sales, expectTypes),
  'parquet-to-csv': onDisk(sales, parquetToCsv),
  'jsonl-to-parquet': onDisk(sales, jsonLinesToParquet),
  'csv-to-jsonl': onDisk(sales, csvToJsonLines),
  'long-text-to-parquet': onDisk(longText, csvToParquet),
  'long-text-to-csv': onDisk(longText, parquetToCsv),
  'distinct-values-to-parquet': onDisk(distinctValues, csvToParquet),
  'distinct-values-to-csv': onDisk(distinctValues, parquetToCsv),
  'many-nulls-to-parquet': onDisk(manyNulls, csvToParquet),
  'many-nulls-to-csv': onDisk(manyNulls, parquetToCsv),
  '500-columns-to-parquet': onDisk(manyColumns, csvToParquet),
  '500-columns-to-csv': onDisk(manyColumns, parquetToCsv),
  'blob-csv-to-parquet': simulated((stage) => betweenBlobs(stage, csvToParquet)),
  'blob-merge-csv': simulated((stage) => betweenBlobs(stage, mergeCsv)),
};
