import type { Problem } from '../../core/rules/problems';
import { plural } from './print';

/** Such as `failed in to-crm, shop key "7", crm key "2001"`. */
export function problemTitle({ kind, endpoint, key, keySystem, target }: Omit<Problem, 'id'>): string {
  const keys = [...(key === null ? [] : [{ system: keySystem ?? 'source', key }]), ...(target ? [target] : [])];
  return [`${kind} in ${endpoint}`, ...keys.map((one) => `${one.system} key ${JSON.stringify(one.key)}`)].join(', ');
}

export function problemsText(problems: Problem[]): string {
  const textOf = (problem: Problem): string =>
    `${problemTitle(problem)} (${problem.id})\n  ${problem.message.replaceAll('\n', '\n  ')}`;
  return problems.map(textOf).join('\n');
}

const MOST_REPEATS = 3;

/** A line for each problem. Many that say the same are cut short, so that they do not bury the one that causes them. */
export function problemLines(problems: Omit<Problem, 'id'>[]): string[] {
  const groups = new Map<string, Omit<Problem, 'id'>[]>();
  for (const problem of problems) {
    const cause = JSON.stringify([problem.kind, problem.endpoint, problem.message]);
    const group = groups.get(cause);
    if (group) group.push(problem);
    else groups.set(cause, [problem]);
  }
  return [...groups.values()].flatMap((group) => {
    const lines = group.slice(0, MOST_REPEATS).map((problem) => `${problemTitle(problem)}: ${problem.message}`);
    const more = group.length - lines.length;
    return more > 0 ? [...lines, `… and the same for ${plural(more, 'more record')}`] : lines;
  });
}

/** It says "no problems" only where none is hidden either. */
export function problemCountText({ problems, dismissed = 0 }: { problems: number; dismissed?: number }): string {
  if (problems + dismissed === 0) return 'no problems';
  const open = `${plural(problems, 'problem')} open`;
  return dismissed === 0 ? open : `${open}, ${dismissed.toLocaleString('en')} dismissed`;
}
