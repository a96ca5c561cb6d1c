import Sqlite from 'better-sqlite3';

// The driver loads its addon at first use, which jest does not allow inside a concurrent test.
new Sqlite(':memory:').close();

export { Sqlite };
