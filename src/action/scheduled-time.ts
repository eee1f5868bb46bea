import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { warning } from '@actions/core';
import { parse } from 'yaml';
import { invalidInput, toPipelineError } from '../core/error.js';
import { cronSlot } from './cron-slot.js';

interface Workflow {
  readonly on?: { readonly schedule?: readonly { readonly cron?: string; readonly timezone?: string }[] };
}

/** The slot at or before the run's first attempt. It throws rather than guess, since a guess may be the wrong day. */
export async function scheduledTime(cron: string, timezone: string | undefined): Promise<number> {
  try {
    const time = await firstAttemptTime();
    return Math.max(...(timezone ? [timezone] : workflowZones(cron)).map((zone) => cronSlot(cron, zone, time)));
  } catch (error) {
    const message = `The time that this run was scheduled for is not known. ${toPipelineError(error).message}`;
    throw invalidInput([{ place: 'pipeline().ScheduledTime', message }]);
  }
}

async function firstAttemptTime(): Promise<number> {
  if ((process.env.GITHUB_RUN_ATTEMPT || '1') === '1') return Date.now();
  const { withGitHub } = await import('./github.js');
  return withGitHub('actions: read', async ({ rest }, { repo, runId }) => {
    const { data } = await rest.actions.getWorkflowRun({ ...repo, run_id: runId });
    return Date.parse(data.created_at);
  });
}

/** A workflow may list one cron line under several zones. */
function workflowZones(cron: string): string[] {
  const { GITHUB_WORKFLOW_REF: reference = '', GITHUB_WORKSPACE: workspace = '' } = process.env;
  const file = /\.github\/workflows\/.+?\.ya?ml(?=@)/.exec(reference)?.[0];
  const path = file && join(workspace, file);
  const workflow: Workflow | null = path && existsSync(path) ? parse(readFileSync(path, 'utf8')) : null;
  const entries = workflow?.on?.schedule?.filter((entry) => entry.cron === cron) ?? [];
  if (entries.length > 0) return entries.map(({ timezone }) => timezone ?? 'UTC');
  warning("The workflow's schedule is not in the checkout, so pipeline().ScheduledTime takes its time zone to be UTC.");
  return ['UTC'];
}
