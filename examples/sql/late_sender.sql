-- The calls that waited for a message which had not yet been sent, and the rank that was late most.
-- A call that completes many receives counts once, until the last of their sends began.
WITH ends AS (
    SELECT messages.*, origin_unix_ns
    FROM messages JOIN processes ON processes.process = messages.process
), awaited AS (
    SELECT r.process, r.complete_id, r.complete_name AS name, r.complete_file AS file, r.complete_line AS line,
           r.complete_module AS module, r.complete_module_offset AS module_offset, sender,
           LEAST(s.origin_unix_ns - r.origin_unix_ns + s.post_start_ns, r.complete_end_ns) - r.complete_start_ns AS late_ns
    FROM ends r JOIN ends s USING (job, comm, sender, receiver, tag, sequence)
    WHERE r.side <> 'send' AND s.side = 'send'
), calls AS (
    SELECT name, file, line, module, module_offset, MAX(late_ns) AS waited_ns, MAX_BY(sender, late_ns) AS sender
    FROM awaited
    WHERE late_ns > 0
    GROUP BY process, complete_id, name, file, line, module, module_offset
), by_sender AS (
    SELECT name, file, line, module, module_offset, sender, COUNT(*) AS calls, SUM(waited_ns) AS total_ns, MAX(waited_ns) AS most_ns
    FROM calls
    GROUP BY name, file, line, module, module_offset, sender
)
SELECT name, file, line, module, module_offset,
       CAST(SUM(calls) AS BIGINT) AS count,
       CAST(SUM(total_ns) AS BIGINT) AS waited_ns,
       MAX(most_ns) AS worst_ns,
       MAX_BY(sender, total_ns) AS late_rank,
       CAST(MAX(total_ns) AS BIGINT) AS late_rank_ns
FROM by_sender
GROUP BY name, file, line, module, module_offset
ORDER BY waited_ns DESC
LIMIT 100
