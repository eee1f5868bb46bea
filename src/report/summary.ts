import { formatPlace } from '../core/error.js';
import type { FileResult, FileStatus, RunStatus } from '../core/events.js';
import { toJson } from '../core/json.js';
import { formatShard } from '../core/shard.js';
import { markdownCode } from './escape.js';
import { markdownTable } from './markdown-table.js';
import type { Report } from './report.js';
import { describeSize, describeTotals, describeVerdict, formatDuration, statusWord } from './wording.js';

/** GitHub drops a summary of more than 1 MiB whole. The margin is for its masking, which can lengthen text. */
const SUMMARY_BYTES = 1_000_000;
/** For each table but the files, which get all that is left. */
const TABLE_BYTES = 100_000;

const RUN_ICONS: Readonly<Record<RunStatus, string>> = { Succeeded: '✅', Failed: '❌', Cancelled: '🛑' };
const FILE_ORDER: readonly (readonly FileStatus[])[] = [
  ['failed'],
  ['notRun'],
  ['skipped'],
  ['copied', 'moved', 'deleted'],
  ['unchanged'],
];

/** The run as Markdown, for GitHub's job summary. */
export function renderSummary(report: Report): string {
  const top = verdict(report) + problems(report) + shards(report) + stepErrors(report) + parameters(report);
  return top + files(report, SUMMARY_BYTES - Buffer.byteLength(top));
}

function verdict(report: Report): string {
  const heading = `## ${RUN_ICONS[report.status]} ${markdownCode(report.pipeline)} ${describeVerdict(report)}\n\n`;
  if (report.diagnostics) return `${heading}Nothing was touched.\n`;
  const cause = report.error === undefined ? '' : `\n**Cause:** ${markdownCode(report.error)}\n`;
  return `${heading}${describeTotals(report)}.\n${cause}`;
}

function problems({ diagnostics = [] }: Report): string {
  return markdownTable(
    {
      title: 'Problems',
      columns: ['Place', 'Problem'],
      rows: diagnostics,
      rowCount: diagnostics.length,
      cells: ({ place, message }) => [formatPlace(place), message].map(markdownCode),
    },
    TABLE_BYTES,
  );
}

function shards({ shards: rows = [] }: Report): string {
  return markdownTable(
    {
      title: 'Shards',
      columns: ['Shard', 'Status', 'Files', 'Duration', 'Error'],
      rows,
      rowCount: rows.length,
      cells: (row) => [
        formatShard(row),
        `${RUN_ICONS[row.status]} ${row.status}`,
        String(row.files),
        formatDuration(row.durationMs),
        markdownCode(row.error ?? ''),
      ],
    },
    TABLE_BYTES,
  );
}

function stepErrors({ steps }: Report): string {
  const rows = steps.filter((step) => step.error !== undefined && !step.echo);
  return markdownTable(
    {
      title: 'Step errors',
      columns: ['Step', 'Place', 'Failures', 'First error'],
      rows,
      rowCount: rows.length,
      cells: ({ name, position, counts, error = '' }) => [
        markdownCode(name),
        markdownCode(formatPlace(position)),
        String(counts.Failed),
        markdownCode(error),
      ],
    },
    TABLE_BYTES,
  );
}

function parameters(report: Report): string {
  const rows = Object.entries(report.parameters);
  return markdownTable(
    {
      title: 'Parameters',
      columns: ['Name', 'Value'],
      rows,
      rowCount: rows.length,
      cells: ([name, value]) => [name, typeof value === 'string' && value ? value : toJson(value)].map(markdownCode),
    },
    TABLE_BYTES,
  );
}

function files(report: Report, mostBytes: number): string {
  const rank = (file: FileResult): number => FILE_ORDER.findIndex((statuses) => statuses.includes(file.status));
  return markdownTable(
    {
      title: 'Files',
      columns: ['Status', 'Source', 'Sink', 'Size', 'Duration', 'Error'],
      rows: failuresFirst(report),
      rowCount: report.totals.files,
      cells: (file) => fileCells(file, report.dryRun),
      compare: (a, b) => rank(a) - rank(b) || Number(a.source > b.source) - Number(a.source < b.source),
    },
    mostBytes,
  );
}

function* failuresFirst(report: Report): Generator<FileResult> {
  for (const statuses of FILE_ORDER) yield* report.files.having(statuses);
}

function fileCells(file: FileResult, dryRun: boolean): string[] {
  return [
    file.status === 'failed' ? `${RUN_ICONS.Failed} failed` : statusWord(file.status, dryRun),
    markdownCode(file.source),
    markdownCode(file.sink ?? ''),
    describeSize(file),
    file.status === 'notRun' ? '' : formatDuration(file.durationMs),
    markdownCode(file.error ?? file.reason ?? ''),
  ];
}
