-- The functions with the most CPU time of their own, from samples.
-- A recursive function counts once in the total of each stack.
WITH RECURSIVE stacks AS (
    SELECT process, frame AS innermost, frame, SUM(cpu_ns) AS cpu_ns
    FROM samples WHERE kind = 'cpu_sample' GROUP BY process, frame
    UNION ALL
    SELECT process, innermost, caller, cpu_ns
    FROM stacks JOIN frames USING (process, frame) WHERE caller IS NOT NULL
), functions AS (
    SELECT name, module, cpu_ns, BOOL_OR(frame = innermost) AS is_innermost
    FROM stacks JOIN frames USING (process, frame)
    GROUP BY process, innermost, name, module, cpu_ns
)
SELECT name, module,
       CAST(SUM(CASE WHEN is_innermost THEN cpu_ns ELSE 0 END) AS BIGINT) AS self_ns,
       CAST(SUM(cpu_ns) AS BIGINT) AS total_ns
FROM functions
GROUP BY name, module
ORDER BY self_ns DESC, total_ns DESC, name
LIMIT 100
