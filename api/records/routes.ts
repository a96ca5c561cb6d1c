import type { Route } from '../http/route';
import { changes } from './changes';
import { compareEntities } from './comparison';
import { conflicts } from './conflicts';
import { gateway } from './gateway';
import { listEntities } from './list';
import { keepApart, merge, unmerge } from './merges';
import { showNames } from './names';
import { listParked } from './parked';
import { listProblems } from './problems';
import { push } from './push';
import { exportRelations } from './relations/export';
import { importRelations } from './relations/import';
import { removeRelation } from './relations/remove';
import { replay } from './replay';
import { resolve } from './resolve';
import { search } from './search';
import { showEntity, trace } from './trace';
import { awaitUndo, undoChanges } from './undo';
import { webhook } from './webhook';

export const RECORD_ROUTES: Route[] = [
  push,
  webhook,
  gateway,
  listProblems,
  listParked,
  resolve,
  replay,
  conflicts,
  trace,
  showEntity,
  showNames,
  compareEntities,
  search,
  listEntities,
  changes,
  undoChanges,
  awaitUndo,
  merge,
  unmerge,
  keepApart,
  exportRelations,
  importRelations,
  removeRelation,
];
