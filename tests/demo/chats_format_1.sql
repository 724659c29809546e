PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE chats (id INTEGER PRIMARY KEY AUTOINCREMENT, fields TEXT);
INSERT INTO "chats" VALUES(1,'{"id": 1, "title": "Sam", "members": ["Sam"], "blocked": ["Sam"], "kept": false}');
CREATE TABLE lines (
        chat INTEGER REFERENCES chats ON DELETE CASCADE, id INTEGER, fed INTEGER, fields TEXT,
        PRIMARY KEY (chat, id));
INSERT INTO "lines" VALUES(1,1,1,'{"id": 1, "text": "hi", "sender": null, "fed": true, "signals": {}, "risks": {}, "milliseconds": null, "understood": true, "raised": [], "revealed": false, "hurt": null}');
INSERT INTO "lines" VALUES(1,2,1,'{"id": 2, "text": "loser", "sender": "Sam", "fed": true, "signals": {"abuse": 0.9}, "risks": {"bullying": 0.4}, "milliseconds": 1.0, "understood": true, "raised": [], "revealed": false, "hurt": null}');
CREATE TABLE options (name TEXT PRIMARY KEY, value TEXT);
CREATE INDEX unfed ON lines (chat) WHERE NOT fed;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('chats',1);
COMMIT;
