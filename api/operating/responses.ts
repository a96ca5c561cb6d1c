import { z } from 'zod';
import { OPERATIONS, type OperationKind } from '../../core/operations';
import { PROBLEM_KINDS } from '../../core/rules/problems';
import { OMISSIONS } from '../../core/verify/omissions';
import { COUNTS } from '../../store/types';
import { timeSchema as time } from '../http/time';
import { problemKeys } from '../records/problems';
import { summarySchema } from '../syncs/routes';

/** The schemas of the operating routes' responses. */

const newFields = z
  .array(z.string())
  .describe('The columns or fields that its source has gained, and it does not read.');

const endpointStatus = z.object({
  name: z.string(),
  type: z.string(),
  system: z.string(),
  model: z.string(),
  publishes: z.boolean(),
  subscribes: z.boolean(),
  paused: z.boolean(),
  stopped: z.object({ message: z.string(), at: time, retryAt: time }).nullable(),
  held: z.int().nullable().describe('Records whose change or deletion waits for approval. Null while nothing is held.'),
  reading: z.boolean().describe('A publisher run is in progress.'),
  backlog: z.object({
    due: z.int().describe('Changes that no saga has taken yet.'),
    inFlight: z.int(),
    pushed: z.int().describe('Pushed records that are not merged yet.'),
  }),
  waiting: z.int(),
  failed: z.int(),
  rejected: z.int().describe('Open problems of that kind, as the two before and the two after are.'),
  ambiguous: z.int(),
  conflicts: z.int(),
  lagMs: z.number().describe('The age of the oldest change that is not delivered, or push that is not merged.'),
  lastReadAt: time.nullable().describe('When the last complete read ended.'),
  lastWriteAt: time.nullable(),
  totals: z.record(z.enum(COUNTS), z.int()).describe('Since the endpoint was first deployed.'),
  newFields,
});

const captureStatus = z.object({
  system: z.string(),
  endpoints: z.array(z.string()).describe('Empty once no endpoint needs the log, until its slot has been dropped.'),
  name: z.string().describe('In PostgreSQL, the name of its replication slot and publication.'),
  position: z.string().nullable().describe("How far the hub has stored the log, as the database's own tools show it."),
  lagMs: z.number().describe('How long the hub has not been seen to keep up with the log.'),
  retainedBytes: z.number().nullable().describe('How much log PostgreSQL keeps for the slot.'),
  gap: z
    .object({ at: time, reason: z.string() })
    .nullable()
    .describe('When the log was last lost, which led to a full read.'),
  dropFailure: z.string().nullable().describe('Why the slot could not be dropped.'),
});

export const operationSchema = z.object({
  id: z.string(),
  kind: z.enum(Object.keys(OPERATIONS) as OperationKind[]),
  hub: z.string(),
  at: time,
  step: z.string(),
  done: z.int().describe('How many rows or entities the step has dealt with.'),
  total: z.int().nullable(),
  text: z.string().describe('The same, for a person.'),
});
export type OpenOperation = z.infer<typeof operationSchema>;

export const hubStatusSchema = z.object({
  hub: z.string(),
  version: z.int(),
  at: time,
  problems: z.int(),
  dismissed: z.int().describe('Problems that a person has hidden.'),
  endpoints: z.array(endpointStatus),
  captures: z.array(captureStatus).describe('The systems whose logs are followed.'),
  operations: z
    .array(operationSchema)
    .describe('The deploys, backfills, link imports, erasures and undos that are under way.'),
  throughput: z
    .array(z.object({ at: time, seconds: z.number(), read: z.int(), written: z.int() }))
    .describe(
      'Oldest first: the records read and written in the `seconds` up to `at`. It is sampled every 30 seconds.',
    ),
});
export type HubStatus = z.infer<typeof hubStatusSchema>;
export type EndpointStatus = HubStatus['endpoints'][number];

export const allStatusSchema = z.object({ hubs: z.array(hubStatusSchema) });
export type AllStatus = z.infer<typeof allStatusSchema>;

export const pausedSchema = z.object({ hub: z.string(), endpoints: z.array(z.string()), paused: z.boolean() });
export type Paused = z.infer<typeof pausedSchema>;

export const startedSchema = z.object({ id: z.string() });

/** The response to a poll for a plan, a verification or a check. */
export interface Polled<Result> {
  id: string;
  status: 'running' | 'done';
  result: Result | null;
}

export const polledSchema = (result: z.ZodType): z.ZodType =>
  z.object({ id: z.string(), status: z.enum(['running', 'done']), result: result.nullable() });

export const planSchema = summarySchema.extend({
  changes: z.array(
    z.object({
      endpoint: z.string(),
      operation: z.enum(['create', 'update', 'delete', 'receipt']).describe('`delete` also stands for `inactivate`.'),
      key: z.string().nullable().describe('In the subscriber; `(new N)` stands for one that the system will give.'),
      sourceKey: z.string().nullable(),
      fields: z.array(
        z.object({
          field: z.string(),
          value: z.unknown(),
          old: z
            .unknown()
            .optional()
            .describe(
              "A two-way record's value as just read, or the value that the hub last wrote. Left out where it knows neither.",
            ),
        }),
      ),
    }),
  ),
  changesLeftOut: z.int(),
  links: z
    .array(
      z.object({
        endpoint: z.string(),
        system: z.string(),
        key: z.string(),
        to: z.object({ system: z.string(), key: z.string() }).nullable(),
        reasons: z.string().nullable().describe('The `match` rule, or the score and what it rests on.'),
      }),
    )
    .describe('The existing records that would be linked to an entity.'),
  linksLeftOut: z.int(),
  newProblems: z.array(
    z.object({ kind: z.enum(PROBLEM_KINDS), endpoint: z.string(), ...problemKeys, message: z.string() }),
  ),
  newProblemsLeftOut: z.int(),
});
export type Plan = z.infer<typeof planSchema>;

const finding = z.object({
  endpoint: z.string(),
  key: z.string(),
  field: z.string().nullable(),
  expected: z.unknown(),
  found: z.unknown(),
});

export const verificationSchema = z.object({
  hub: z.string(),
  differences: z.array(
    finding.extend({
      kind: z
        .enum(['missing', 'different', 'unread', 'stale'])
        .describe(
          "`unread` is a publisher's record, or a change to it, that the hub does not have. `stale` is the record of an entity that no longer passes the subscriber's filter.",
        ),
      mended: z.boolean().optional().describe('Given after a repair.'),
      reason: z.string().optional().describe('Why a repair did not mend it.'),
    }),
  ),
  differencesLeftOut: z.int(),
  remaining: z.int().describe('How many differences there are now: after a repair, those that it did not mend.'),
  uncertain: z
    .array(finding.extend({ kind: z.literal('uncertain') }))
    .describe('Values that look cut, rounded or re-cased, where the hub cannot tell whether the system did that.'),
  uncertainLeftOut: z.int(),
  conflicts: z.int().describe('Open conflicts. The systems disagree on each.'),
  problems: z.int().describe('Open problems, conflicts included.'),
  dismissed: z.int(),
  conclusive: z.boolean().describe('False where a problem, or something that was not compared, may hide a difference.'),
  endpoints: z.array(
    z.object({
      endpoint: z.string(),
      status: z.enum(['checked', 'not-checked', 'unreadable']),
      reason: z.string().nullable(),
      records: z.int().describe('How many were compared.'),
      pending: z.int().describe('Entities with a change that is not delivered yet.'),
      differences: z.int(),
      notCompared: z
        .array(z.object({ reason: z.enum(Object.keys(OMISSIONS)), entities: z.int(), message: z.string() }))
        .describe(
          'How many entities were left out, whole or in part, and why. Only `conflict`, `pending` and `uncertain` can hide a difference.',
        ),
      fieldsNotCompared: z.array(z.string()).describe('Constants, and fields that are written only on create.'),
    }),
  ),
});
export type Verification = z.infer<typeof verificationSchema>;

export const checkSchema = z.object({
  hub: z.string(),
  endpoints: z.array(
    z.object({
      endpoint: z.string(),
      system: z.string(),
      host: z.string().nullable(),
      ok: z.boolean(),
      message: z.string().nullable(),
      cannotLook: z.string().nullable().describe('Why the hub cannot see whether this target has the records already.'),
      newFields,
    }),
  ),
});
export type Check = z.infer<typeof checkSchema>;

export const erasedSchema = z.object({
  entities: z.int().describe('The entity and its children.'),
  parked: z.int().describe('Rejected, ambiguous or postponed records.'),
  referrers: z.int().describe('Entities that refer to it. For their sake its keys are kept, and nothing else.'),
});
export type Erased = z.infer<typeof erasedSchema>;
