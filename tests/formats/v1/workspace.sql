PRAGMA application_id = 1164014189;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE aliases (id TEXT PRIMARY KEY NOT NULL, record TEXT NOT NULL);
CREATE TABLE changes (
        sequence INTEGER PRIMARY KEY, record TEXT, token TEXT NOT NULL DEFAULT (lower(hex(randomblob(8))))
    );
INSERT INTO "changes" VALUES(1,NULL,'01d5f8856a0416dc');
INSERT INTO "changes" VALUES(2,'9ff1402b51ad6c68','c1a5dfdb8b1ba875');
INSERT INTO "changes" VALUES(3,'9ff1402b51ad6c68','13125b5d12051a6b');
INSERT INTO "changes" VALUES(4,'32fadd033e56ec0f','2e6d7e8c8a1d57bf');
INSERT INTO "changes" VALUES(5,'7407763c0b189117','65390353425dead8');
INSERT INTO "changes" VALUES(6,NULL,'515642943532d4fb');
INSERT INTO "changes" VALUES(7,NULL,'b4134c704c2a260a');
INSERT INTO "changes" VALUES(8,NULL,'1ff06e2c4c025154');
INSERT INTO "changes" VALUES(9,NULL,'782877c8f7f5e1d7');
INSERT INTO "changes" VALUES(10,'2a853f8397552891','2166853c0526209e');
INSERT INTO "changes" VALUES(11,'2a853f8397552891','33e1add02eca6867');
INSERT INTO "changes" VALUES(12,'62fa6e31ed85944b','b9c6e9a53e790b30');
CREATE TABLE events (
        id TEXT PRIMARY KEY NOT NULL, item TEXT NOT NULL, kind TEXT NOT NULL, action TEXT NOT NULL,
        time INTEGER NOT NULL, revision INTEGER NOT NULL,
        author TEXT, agent TEXT, session TEXT, branch TEXT, reason TEXT, before TEXT NOT NULL
    );
INSERT INTO "events" VALUES('3cc79848a8c91bf7','9ff1402b51ad6c68','fact','added',1798178865919,1,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('826b5370022565f0','9ff1402b51ad6c68','fact','superseded',1798178865956,2,'person',NULL,NULL,NULL,NULL,'{"text":"The press holds 40 litres.","tags":[],"pinned":false}');
INSERT INTO "events" VALUES('7f387221ac95f6c9','32fadd033e56ec0f','plan','added',1798178865995,1,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('e81631720af1b2a4','7407763c0b189117','task','added',1798178865997,1,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('b5a665a64128efc1','f033270e8b512571','decision','added',1798178866080,1,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('dbbbd866d5c596e9','4b453949d8483fcb','todo','added',1798178866148,1,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('bb9b41b8bc0c900a','5560c6a5fb359f12','todo','added',1798178866362,1,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('ef9f13feaf42ff86','5560c6a5fb359f12','todo','forgotten',1798178866457,2,'person',NULL,NULL,NULL,NULL,'{}');
INSERT INTO "events" VALUES('c70c7ac6dba8a716','62fa6e31ed85944b','link','added',1798178866744,1,'person',NULL,NULL,NULL,NULL,'{}');
CREATE TABLE intents (id TEXT PRIMARY KEY NOT NULL, path TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('id','162cced66800ea81');
INSERT INTO "meta" VALUES('project','127eb7439d427684');
CREATE TABLE records (
        id TEXT PRIMARY KEY NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, time INTEGER NOT NULL,
        key TEXT COLLATE NOCASE, status TEXT, plan TEXT, position INTEGER,
        source TEXT, target TEXT, relation TEXT, entry TEXT,
        tags TEXT NOT NULL, pinned INTEGER NOT NULL, files TEXT NOT NULL, details TEXT NOT NULL,
        author TEXT, agent TEXT, session TEXT, branch TEXT, cwd TEXT NOT NULL,
        created INTEGER NOT NULL, updated INTEGER NOT NULL, revision INTEGER NOT NULL,
        trashed INTEGER, trash_reason TEXT
    );
INSERT INTO "records" VALUES('9ff1402b51ad6c68','fact','The press holds 60 litres.',1798178865956,'press',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["cider"]',1,'{}','{}','person',NULL,NULL,NULL,'.',1798178865919,1798178865956,2,NULL,NULL);
INSERT INTO "records" VALUES('32fadd033e56ec0f','plan','Replant the slope',1798178865996,NULL,'active',NULL,NULL,NULL,NULL,NULL,NULL,'[]',0,'{}','{}','person',NULL,NULL,NULL,'.',1798178865995,1798178865995,1,NULL,NULL);
INSERT INTO "records" VALUES('7407763c0b189117','task','Order rootstock',1798178865997,NULL,'pending','32fadd033e56ec0f',1,NULL,NULL,NULL,NULL,'[]',0,'{}','{}','person',NULL,NULL,NULL,'.',1798178865997,1798178865997,1,NULL,NULL);
INSERT INTO "records" VALUES('f033270e8b512571','decision','',1798178866063,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'f033270e8b512571','[]',0,'{}','{}','person',NULL,NULL,NULL,'.',1798178866080,1798178866080,1,NULL,NULL);
INSERT INTO "records" VALUES('4b453949d8483fcb','todo','',1798178866122,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'4b453949d8483fcb','[]',0,'{}','{}','person',NULL,NULL,NULL,'.',1798178866148,1798178866148,1,NULL,NULL);
INSERT INTO "records" VALUES('5560c6a5fb359f12','todo','Paint the ladder',1798178866434,NULL,'open',NULL,NULL,NULL,NULL,NULL,'5560c6a5fb359f12','[]',0,'{}','{"snippet":{"kind":"todo","key":"9e700a27822ca769","markdown":"- [ ] Paint the ladder","headings":[],"place":"09412e667f40f847","record":null},"notes_file":"pi.md"}','person',NULL,NULL,NULL,'.',1798178866362,1798178866457,2,1798178866457,NULL);
INSERT INTO "records" VALUES('62fa6e31ed85944b','link','',1798178866744,NULL,NULL,NULL,NULL,'f033270e8b512571','9ff1402b51ad6c68','depends_on',NULL,'[]',0,'{}','{}','person',NULL,NULL,NULL,'.',1798178866744,1798178866744,1,NULL,NULL);
CREATE TABLE tombstones (id TEXT PRIMARY KEY NOT NULL, time INTEGER NOT NULL);
INSERT INTO "tombstones" VALUES('2a853f8397552891',1798178866622);
CREATE TABLE unscrubbed (id TEXT PRIMARY KEY NOT NULL);
CREATE INDEX records_by_kind ON records (kind, time);
CREATE INDEX records_by_key ON records (key) WHERE key IS NOT NULL;
CREATE INDEX records_by_plan ON records (plan) WHERE plan IS NOT NULL;
CREATE INDEX records_by_source ON records (source) WHERE source IS NOT NULL;
CREATE INDEX records_by_target ON records (target) WHERE target IS NOT NULL;
CREATE INDEX records_by_entry ON records (entry) WHERE entry IS NOT NULL;
CREATE INDEX records_pinned ON records (time) WHERE pinned;
CREATE INDEX events_by_item ON events (item);
CREATE TRIGGER records_after_insert AFTER insert ON records BEGIN
            INSERT INTO changes (record) VALUES (CASE WHEN new.entry IS NULL THEN new.id END);
            DELETE FROM changes WHERE sequence < (SELECT max(sequence) FROM changes) - 2000;
        END;
CREATE TRIGGER records_after_update AFTER update ON records BEGIN
            INSERT INTO changes (record) VALUES (CASE WHEN new.entry IS NULL THEN new.id END);
            DELETE FROM changes WHERE sequence < (SELECT max(sequence) FROM changes) - 2000;
        END;
CREATE TRIGGER records_after_delete AFTER delete ON records BEGIN
            INSERT INTO changes (record) VALUES (CASE WHEN old.entry IS NULL THEN old.id END);
            DELETE FROM changes WHERE sequence < (SELECT max(sequence) FROM changes) - 2000;
        END;
COMMIT;
