import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Problem } from '../api/types';
import { Value } from '../ui/value';

type Props = Pick<Problem, 'key' | 'keySystem' | 'target'>;

/** Each key of a problem's record, with the system that it is a key in. `href` leads to the entity. */
export function ProblemKeys({ problem, href }: { problem: Props; href?: string }): ReactNode {
  const { key, keySystem, target } = problem;
  return (
    <>
      {keySystem !== undefined && <small>{keySystem} </small>}
      {href === undefined ? (
        <Value value={key ?? undefined} />
      ) : (
        <Link to={href}>
          <Value value={key ?? 'entity'} />
        </Link>
      )}
      {target && (
        <div>
          <small>{target.system} </small>
          <Value value={target.key} />
        </div>
      )}
    </>
  );
}
