-- A browser's session for the server's own account says so. One that names nobody is nobody's.
UPDATE catalogue SET record = '{"owner":true,' || substr(record, 2)
WHERE kind = 'session' AND record NOT LIKE '%"parent":%';
