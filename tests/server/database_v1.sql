-- A database as the first release writes it, less its key, which no file here may hold.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE keys (
	number INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	endorsement TEXT NOT NULL, 
	PRIMARY KEY (number)
);
CREATE TABLE receipts (
	device TEXT NOT NULL, 
	round INTEGER NOT NULL, 
	PRIMARY KEY (device, round)
);
INSERT INTO "receipts" VALUES('3fe2142db92ae78fff458e4f843ab4a6',0);
INSERT INTO "receipts" VALUES('64dc5255ea766dfd5843c4fe49c59ae2',0);
INSERT INTO "receipts" VALUES('ad9cb32e8a91a1325b86f8f0c5879d5e',0);
INSERT INTO "receipts" VALUES('06375dfea9ad7643592944c96973a94c',0);
CREATE TABLE refusals (
	reason TEXT NOT NULL, 
	total BIGINT NOT NULL, 
	PRIMARY KEY (reason)
);
INSERT INTO "refusals" VALUES('shape',1);
CREATE TABLE releases (
	bundle TEXT NOT NULL, 
	head TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	created DOUBLE NOT NULL, 
	weights BLOB NOT NULL, 
	optimiser BLOB NOT NULL, 
	restores INTEGER, 
	PRIMARY KEY (bundle, head, version)
);
INSERT INTO "releases" VALUES('74eb924c22d14507','abuse',1,1.79906431979346776005e+09,X'AB0DA640E549AF40C8E62CC1A101B94079F8184026036CC0EA85433DCBF67944E8C57A3F',X'',NULL);
CREATE TABLE revoked (
	device TEXT NOT NULL, 
	PRIMARY KEY (device)
);
INSERT INTO "revoked" VALUES('75a288e8ef99fefed39e295d3fac7c0b');
CREATE TABLE rounds (
	id INTEGER NOT NULL, 
	track TEXT NOT NULL, 
	bundle TEXT NOT NULL, 
	head TEXT NOT NULL, 
	"plan" TEXT NOT NULL, 
	closed DOUBLE, 
	cohort INTEGER, 
	version INTEGER, 
	fault TEXT, 
	auc DOUBLE, 
	recall DOUBLE, 
	false_alarms DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "rounds" VALUES(1,'a9c7ee1b3525c6b7','74eb924c22d14507','abuse','{"clip": 0.05, "epsilon": 4.0, "name": "whole-device"}',1.79906431979130959509e+09,3,1,NULL,1.0,1.0,0.0);
INSERT INTO "rounds" VALUES(2,'a9c7ee1b3525c6b7','74eb924c22d14507','abuse','{"clip": 0.05, "epsilon": 4.0, "name": "whole-device"}',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE service (
	id INTEGER NOT NULL, 
	salt BLOB NOT NULL, 
	paused BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "service" VALUES(1,X'94DFEA1ACF5D0DE574621B9A205B5ABBA604BBB2BEDD1BD07FD9FC0ED1BF8D92',0);
CREATE TABLE updates (
	track TEXT NOT NULL, 
	device TEXT NOT NULL, 
	payload BLOB NOT NULL, 
	PRIMARY KEY (track, device)
);
INSERT INTO "updates" VALUES('a9c7ee1b3525c6b7','06375dfea9ad7643592944c96973a94c',X'01');
CREATE UNIQUE INDEX one_open_round ON rounds (track) WHERE closed IS NULL;
COMMIT;
