import { setOutput } from '@actions/core';
import { toJson } from '../core/json.js';
import type { Report } from '../report/report.js';

export function setOutputs({ status, totals, failedItems }: Report, reportPath = ''): void {
  setOutput('status', status);
  setOutput('files-copied', totals.copied + totals.moved);
  setOutput('files-unchanged', totals.unchanged);
  setOutput('files-failed', totals.failed);
  setOutput('bytes-copied', totals.bytesCopied);
  setOutput('failed-items', toJson(failedItems));
  setOutput('report', reportPath);
}
