// Loaded into the product with `--require`. While the file `hold.json` is in its folder, an operation that matches the
// filter in that file never stores its next checkpoint.
const { existsSync, readFileSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

if (isMainThread) {
  const { prototype } = require('mongodb').Collection;
  const { updateOne } = prototype;
  prototype.updateOne = async function (query, ...rest) {
    if (this.collectionName === 'operations' && existsSync('hold.json')) {
      const filter = JSON.parse(readFileSync('hold.json', 'utf8'));
      if (await this.countDocuments({ ...filter, _id: query._id })) await new Promise(() => {});
    }
    return updateOne.call(this, query, ...rest);
  };
}
