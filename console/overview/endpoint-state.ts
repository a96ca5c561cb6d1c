import type { EndpointStatus, ProblemKind } from '../api/types';
import type { Tone } from '../ui/badge';
import { count, counted, duration } from '../ui/format';

export const backlogOf = ({ backlog: { due, inFlight, pushed } }: EndpointStatus): number => due + inFlight + pushed;

export const writtenBy = ({ totals: { created, updated, deleted } }: EndpointStatus): number =>
  created + updated + deleted;

/** The longest lag among the endpoints. */
export function lagText(endpoints: EndpointStatus[]): string {
  const lag = Math.max(0, ...endpoints.map(({ lagMs }) => lagMs));
  return lag > 0 ? duration(lag) : 'none';
}

export function stateOf(endpoint: EndpointStatus): { label: string; tone: Tone } {
  if (endpoint.paused) return { label: 'paused', tone: 'warn' };
  if (endpoint.stopped) return { label: 'stopped', tone: 'bad' };
  if (endpoint.held !== null) return { label: 'holding', tone: 'warn' };
  if (endpoint.reading) return { label: 'reading', tone: 'info' };
  if (endpoint.backlog.inFlight > 0) return { label: 'writing', tone: 'info' };
  if (backlogOf(endpoint) > 0) return { label: 'behind', tone: 'info' };
  return { label: 'idle', tone: 'plain' };
}

/** Its open problems of each kind, in words. */
export function troublesOf(endpoint: EndpointStatus): { kind: ProblemKind; text: string }[] {
  const { rejected, ambiguous, conflicts, waiting, failed } = endpoint;
  return Object.entries({ rejected, ambiguous, conflict: conflicts, waiting, failed })
    .filter(([, number]) => number > 0)
    .map(([kind, number]) => ({
      kind: kind as ProblemKind,
      text: kind === 'conflict' ? counted(number, kind) : `${count(number)} ${kind}`,
    }));
}
