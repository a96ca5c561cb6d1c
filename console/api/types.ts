import type { HubDescription } from '../../api/hubs/describe';

/** What the routes answer. Only types cross from the server's code. */
export type { AuditEntry } from '../../api/access/audit';
export type { Me } from '../../api/access/me';
export type { HubDescription, Validation } from '../../api/hubs/describe';
export type { Imported } from '../../api/records/relations/import';
export type { Deployed } from '../../api/hubs/deploy';
export type { HubDiff } from '../../api/hubs/diff';
export type { DiscardedDraft, SavedDraft } from '../../api/hubs/drafts';
export type { SourceDraft } from '../../api/hubs/init';
export type { TestReport } from '../../api/hubs/map-tests';
export type { HubDetail, HubEntry } from '../../api/hubs/show';
export type { AppliedTemplate, TemplateEntry } from '../../api/hubs/templates';
export type { VersionDetail, VersionEntry } from '../../api/hubs/versions';
export type { Duplicates } from '../../api/operating/duplicates';
export type { AllStatus, Check, EndpointStatus, HubStatus, Plan, Verification } from '../../api/operating/responses';
export type { ChangesView } from '../../api/records/changes';
export type { ConflictView } from '../../api/records/conflicts';
export type { UndoAnswer, Undone } from '../../api/records/undo';
export type { SyncStatus } from '../../api/syncs/syncs';
export type { AnswerName, Problem, ProblemKind } from '../../core/rules/problems';
export type { EntitySummary, EntityView, EventView } from '../../core/views/entity-view';
export type { Summary } from '../../store/syncs';
export type { EntityList } from '../../api/records/list';
export type { ParkedList } from '../../api/records/parked';
export type { ComparisonView } from '../../core/views/comparison-view';
export type { EntityName } from '../../core/views/entity-name';
export type { MapPreview } from '../../engine/plan/map-preview';
export type { Sample } from '../../engine/plan/sample';

export type Endpoint = HubDescription['endpoints'][number];
export type Model = HubDescription['models'][number];
export type Property = Model['properties'][number];
