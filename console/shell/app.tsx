import { useEffect, type ReactNode } from 'react';
import { Link, Outlet, useLocation } from 'react-router';
import { get } from '../api/client';
import { session } from '../api/session';
import type { Me } from '../api/types';
import { Badge } from '../ui/badge';
import { Empty, Loaded } from '../ui/states';
import { Toast } from '../ui/toast';
import { useLoad } from '../ui/use-load';
import { CanEdit, CanManageHubs } from './context';
import { SignIn } from './sign-in';
import { SignOut } from './sign-out';

function SignedIn({ token }: { token: string }): ReactNode {
  const { pathname } = useLocation();
  useEffect(() => {
    scrollTo(0, 0);
  }, [pathname]);
  const load = useLoad(['me', token], (signal) => get<Me>('me', signal));
  const me = load.data;
  return (
    <CanEdit value={me?.role === 'admin'}>
      <header className="top row">
        <Link className="brand" to="/">
          <img src="icon.svg" alt="" /> Spokewise
        </Link>
        <Link to="/">Hubs</Link>
        <span className="grow" />
        {me?.temporalUiUrl && (
          <a href={me.temporalUiUrl} target="_blank" rel="noreferrer">
            Temporal UI ↗
          </a>
        )}
        <span className="muted wide-only">{me?.name}</span>
        {me?.role === 'read' && <Badge>read-only</Badge>}
        <SignOut />
      </header>
      <main className="stack">
        <Loaded load={load}>
          {({ role, limited }) => {
            if (role === 'service')
              return <Empty title="This token is a service's">Sign in with an admin or read-only token.</Empty>;
            return (
              <CanManageHubs value={role === 'admin' && !limited}>
                <Outlet />
              </CanManageHubs>
            );
          }}
        </Loaded>
      </main>
      <Toast />
    </CanEdit>
  );
}

export function App(): ReactNode {
  const { token, refusal } = session.use();
  return token === null ? <SignIn refusal={refusal} /> : <SignedIn key={token} token={token} />;
}
