import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import type { FileResult, RunStatus, StepStatus } from '../../src/core/events.js';
import { type Exit, type LaunchOptions, launch } from './bundle.js';
import { type Files, newDirectory, PROJECT_ROOT, readFiles, writeFiles } from './files.js';
import type { TestStorage } from './storage.js';

export interface Report {
  readonly pipeline: string;
  readonly status: RunStatus;
  readonly variables: Record<string, unknown>;
  readonly steps: { name: string; status: StepStatus }[];
  readonly files: FileResult[];
}

export interface RunResult extends Exit {
  /** Undefined when none was written. */
  readonly report: Report | undefined;
  /** Empty when none was written. */
  readonly summary: string;
}

export interface ActionResult extends RunResult {
  readonly outputs: Record<string, string>;
}

export interface ActionOptions extends LaunchOptions {
  /** The inputs of a `workflow_dispatch` event. Without them the event is a `schedule`. */
  readonly dispatch?: Record<string, unknown>;
}

/** A temporary working directory in which the bundled CLI and action run. */
export class Workspace {
  constructor(readonly root: string) {}

  cli(args: readonly string[], options: LaunchOptions = {}): Promise<Exit> {
    return launch('cli.js', args, this.root, options);
  }

  /** `freshmart-copy run pipeline.yml ARGS`, with a report and a summary. */
  async run(args: readonly string[] = [], options: LaunchOptions = {}): Promise<RunResult> {
    const temp = await newDirectory();
    const [report, summary] = [join(temp, 'report.json'), join(temp, 'summary.md')];
    const exit = await this.cli(['run', 'pipeline.yml', '--report', report, '--summary', summary, ...args], options);
    return { ...exit, report: readReport(report), summary: existsSync(summary) ? readFileSync(summary, 'utf8') : '' };
  }

  /** Runs the action as the runner does. `pipeline` defaults to `pipeline.yml`. */
  async action(inputs: Record<string, string> = {}, options: ActionOptions = {}): Promise<ActionResult> {
    const temp = await newDirectory();
    const event = options.dispatch ? { inputs: options.dispatch } : { schedule: '17 2 * * *' };
    await writeFiles(temp, { 'event.json': JSON.stringify(event), summary: '', output: '' });
    const env = {
      GITHUB_ACTIONS: 'true',
      GITHUB_WORKSPACE: this.root,
      GITHUB_EVENT_NAME: options.dispatch ? 'workflow_dispatch' : 'schedule',
      GITHUB_EVENT_PATH: join(temp, 'event.json'),
      GITHUB_STEP_SUMMARY: join(temp, 'summary'),
      GITHUB_OUTPUT: join(temp, 'output'),
      RUNNER_TEMP: temp,
      ...inputVariables({ pipeline: 'pipeline.yml', ...inputs }),
      ...options.env,
    };
    const exit = await launch('action.js', [], this.root, { ...options, env });
    const { summary = '', output = '' } = await readFiles(temp);
    const outputs = parseOutputs(output);
    const report = outputs.report ? readReport(resolve(this.root, outputs.report)) : undefined;
    return { ...exit, summary, outputs, report };
  }
}

export async function newWorkspace(files: Files = {}): Promise<Workspace> {
  const root = await newDirectory();
  await writeFiles(root, files);
  return new Workspace(root);
}

/** Runs a pipeline's text through the CLI, with `storage` as its default connection. */
export async function runPipeline(pipeline: string, storage: TestStorage, ...args: string[]): Promise<RunResult> {
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline });
  return workspace.run(['--storage', storage.connection, ...args]);
}

/** Each file's status, by its source. */
export function statuses({ report }: RunResult): Record<string, string> {
  return Object.fromEntries(report?.files.map(({ source, status }) => [source, status]) ?? []);
}

function readReport(path: string): Report | undefined {
  // A killed run leaves it empty.
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  return text ? JSON.parse(text) : undefined;
}

/** The runner sets a variable for every input of action.yml, given or not. A default that is an expression is empty. */
function inputVariables(given: Record<string, string>): Record<string, string> {
  const declared: Record<string, { default?: unknown }> = parse(
    readFileSync(join(PROJECT_ROOT, 'action.yml'), 'utf8'),
  ).inputs;
  const unknown = Object.keys(given).filter((name) => !(name in declared));
  if (unknown.length > 0) throw new Error(`action.yml does not declare ${unknown.join(', ')}.`);
  return Object.fromEntries(
    Object.entries(declared).map(([name, input]) => [
      `INPUT_${name.toUpperCase()}`,
      given[name] ?? String(input.default ?? '').replace(/^\$\{\{.*/, ''),
    ]),
  );
}

function parseOutputs(text: string): Record<string, string> {
  const entries = text.matchAll(/^([\w-]+)<<(\S+)\r?\n(.*?)\r?\n\2$/gms);
  return Object.fromEntries([...entries].map(([, name, , value]) => [name, value]));
}
