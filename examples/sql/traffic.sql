-- The messages that each rank sent each other one, as in `weft report`.
SELECT sender, receiver, COUNT(*) AS count, CAST(SUM(bytes) AS BIGINT) AS bytes
FROM messages
WHERE side = 'send'
GROUP BY sender, receiver
ORDER BY sender, receiver
