import { MARIADB, startMariadb } from '../../support/mariadb-server';
import { waitUntil } from '../../support/product';
import { describeWith } from '../../support/sftp-server';
import { arrive, checked, followsTheLog, names, onServer, partsOf, rows, statusOf, table, withHub } from './support';

describeWith(MARIADB)('MariaDB', () => {
  const settings = ['--log-bin=binlog', '--binlog-format=ROW', '--binlog-row-metadata=FULL'];
  const server = onServer(() => startMariadb(...settings, '--innodb-flush-log-at-trx-commit=2'));

  followsTheLog(server, [
    ['bigint unsigned', '18446744073709551615'],
    ['char(5) character set latin1', `'å/%'`],
    ['decimal(20, 3)', '12345678901234567.5'],
    ['timestamp(6)', `'2024-04-06 13:30:00.123456'`],
    ['datetime(3)', `'2024-04-06 13:30:00.5'`],
    ['binary(3)', `x'00ff'`],
    ['uuid', `'6ccd780c-baba-1026-9564-5b8c656024db'`],
    ['date', `'2024-02-29'`],
    ['year', '0'],
  ]);

  test(
    'what the log does not name is found by a full read: a cascade, a statement, and a purged log',
    withHub(async (hub) => {
      const { url, sql } = await server.database(
        'create table owners (id int primary key)',
        'create table items (id int primary key, name text, foreign key (id) references owners (id) on delete cascade)',
        'insert into owners values (1), (2), (3), (4)',
        `insert into items values ${rows(1, 4)}`,
        `create user follower@localhost`,
        `grant select on items to follower@localhost`,
      );
      const parts = partsOf({ url: url.replace('root@', 'follower@') }, { items: table('items') });
      const grant = `GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'follower'@'localhost';`;
      const [needs] = await checked(hub, parts);
      expect(needs).toContain(grant);
      await sql(grant, /GRANT REFERENCES ON .*owners.*;/.exec(needs)![0]);
      await hub.deploy(parts);
      await hub.sync();

      await sql('delete from owners where id = 1');
      await arrive(hub, 'n2', 'n3', 'n4');
      await hub.sync();
      await sql(`set statement binlog_format = 'STATEMENT' for delete from owners where id = 4`);
      await arrive(hub, 'n2', 'n3');
      await sql(`set statement binlog_format = 'STATEMENT' for update items set name = 'two' where id = 2`);
      await arrive(hub, 'n3', 'two');

      await sql('alter user follower@localhost account lock', 'kill user follower');
      await sql(`update items set name = 'three' where id = 3`, 'flush binary logs');
      await waitUntil(async () => {
        const [[file]] = await sql('show master status');
        return (await sql(`purge binary logs to '${file}'`, 'show binary logs')).length === 1;
      }, 'the purge');
      await sql('alter user follower@localhost account unlock');
      await waitUntil(async () => (await hub.trySync()).problems === 0, 'the log to be followed again');
      expect(names(hub)).toEqual(['three', 'two']);
      expect((await statusOf(hub)).captures[0].gap.reason).toBe('the binary log was purged or replaced');
    }),
  );
});
