import { z } from 'zod';
import { ANSWER_NAMES, ANSWERS, PROBLEM_KINDS, type Problem } from '../../core/rules/problems';
import { isReference, nameText } from '../../core/views/entity-name';
import type { Deployment } from '../../engine/deployments';
import { openProblems, type ProblemQuery } from '../../engine/problems';
import type { Services } from '../../services';
import { findLive } from '../find';
import { route } from '../http/route';
import { namesOf } from './names';

interface ProblemChoice extends ProblemQuery {
  /** An extra filter, for conditions that no index covers. */
  isWanted?: (problem: Problem) => boolean;
  limit?: number;
}

export async function problemsOf(
  { database }: Services,
  { hub, hubId }: Deployment,
  { isWanted = () => true, limit = Infinity, ...query }: ProblemChoice,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  for await (const page of openProblems({ hub, store: database.storeOf(hubId) }, query)) {
    problems.push(...page.filter(isWanted));
    if (problems.length >= limit) break;
  }
  return problems.slice(0, limit);
}

/** Gives each problem its answers, and puts names in place of the ids in a conflict over a reference. */
async function forPeople(services: Services, live: Deployment, problems: Problem[]): Promise<Problem[]> {
  const targetsOf = ({ model, conflict }: Problem): string[] =>
    conflict &&
    isReference(
      live.hub.models.find(({ name }) => name === model),
      conflict.property,
    )
      ? conflict.sides.flatMap(({ value }) => (typeof value === 'string' ? value : []))
      : [];
  const names = await namesOf(services, live, problems.flatMap(targetsOf));
  const named = (message: string, id: string): string => {
    const name = names.get(id);
    return name ? message.replace(JSON.stringify(id), () => nameText(name)) : message;
  };
  return problems.map((problem) => ({
    ...problem,
    message: targetsOf(problem).reduce(named, problem.message),
    answers: problem.answers ?? ANSWERS[problem.kind],
  }));
}

/** How a problem names its record. */
export const problemKeys = {
  key: z.string().nullable().describe("The record's key at its source."),
  keySystem: z.string().optional().describe('The system in which `key` names the record.'),
  target: z
    .object({ system: z.string(), key: z.string() })
    .optional()
    .describe("The record that a delivery is for, where the subscriber's system has one."),
};

export const listProblems = route({
  method: 'get',
  path: '/v1/hubs/{hub}/problems',
  summary: 'The open problems, or the dismissed ones',
  access: 'read',
  query: z.strictObject({
    kind: z.enum(PROBLEM_KINDS).optional(),
    endpoint: z.string().optional(),
    key: z
      .union([z.string(), z.array(z.string())])
      .optional()
      .describe('Only the problems of records with these keys.'),
    dismissed: z.stringbool().default(false).describe('The dismissed problems in place of the open ones.'),
    limit: z.coerce.number().int().positive().optional(),
  }),
  answer: z.array(
    z.object({
      id: z.string(),
      kind: z.enum(PROBLEM_KINDS),
      endpoint: z.string(),
      ...problemKeys,
      message: z.string(),
      model: z.string().optional(),
      entity: z.string().optional(),
      since: z.int().optional().describe('Milliseconds since 1970.'),
      conflict: z
        .object({ property: z.string(), sides: z.array(z.object({ system: z.string(), value: z.unknown() })) })
        .optional(),
      isMoved: z
        .literal(true)
        .optional()
        .describe('A hold of an address that leads to other records than those linked.'),
      answers: z.array(z.enum(ANSWER_NAMES)).describe('Those that it takes.'),
      dismissed: z.literal(true).optional(),
    }),
  ),
  async handle({ api, params, query: { key, ...query } }) {
    const keys = key === undefined ? undefined : [key].flat();
    const live = await findLive(api, params.hub);
    return forPeople(api, live, await problemsOf(api, live, { ...query, keys }));
  },
});
