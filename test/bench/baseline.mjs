// B: download the ResourceManager's list of apps and parse it once. `fetch` would add its own start-up, which flatters us.
const { get } = process.getBuiltinModule('node:http');

get(`${process.argv[2]}/ws/v1/cluster/apps`, (response) => {
  const chunks = [];
  response.on('data', (chunk) => chunks.push(chunk));
  response.on('end', () => console.log(JSON.parse(Buffer.concat(chunks).toString()).apps.app.length));
});
