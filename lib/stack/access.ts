import { Annotations, CfnOutput, Names, Resource, Stack, Token, Validations } from 'aws-cdk-lib';
import { type IGrantable, type IRole, ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { UserError } from '../base/errors.js';
import { TEAMS_FOLDER, teamFolder } from '../store/team-keys.js';
import type { Catalog } from './athena/catalog.js';
import { checkDocumentSize } from './document-size.js';
import type { WriterProps } from './props.js';
import type { Storage } from './storage.js';

/** The roles of IAM Identity Center, and service-linked ones. Only AWS may change them. */
const PROTECTED_ROLE = /:role\/(aws-reserved\/|aws-service-role\/|AWSReservedSSO_|AWSServiceRoleFor)/;

const USE_PATTERNS = 'Name the clusters of a writer by the start of their names, as in "nightly-*"';

type Give = (grantee: IGrantable) => void;

/**
 * The rights of readers, operators and writers. A role that was made elsewhere gets them as a managed policy, which has a name of
 * its own. An inline policy would be named alike by two installations, and the second would replace the first.
 */
export class Access extends Construct {
  constructor(
    scope: Construct,
    id: string,
    private readonly storage: Storage,
    private readonly catalog: Catalog,
  ) {
    super(scope, id);
    Validations.of(this).acknowledge({ id: 'AwsSolutions-IAM5', reason: 'Keys and tables are granted by folder.' });
    this.offer('Reader', 'Reads and queries YARN usage', (grantee) => catalog.grantQuery(grantee));
    this.offer('Operator', 'Runs every command of yarn-usage on the store', (grantee) => storage.grantOperate(grantee));
  }

  grantRead(grantee: IGrantable): void {
    this.grant(grantee, 'FileReader', (each) => this.storage.grantRead(each));
  }

  grantQuery(grantee: IGrantable): void {
    this.grant(grantee, 'Reader', (each) => this.catalog.grantQuery(each));
  }

  grantTeamRead(grantee: IGrantable, team: string): void {
    this.grant(grantee, teamPolicyId(team), (each) => this.storage.grantTeamRead(each, team));
  }

  offerTeamRead(team: string): void {
    this.offer(teamPolicyId(team), `Reads the folder ${teamFolder(team)}`, (each) =>
      this.storage.grantTeamRead(each, team),
    );
  }

  grantOperate(grantee: IGrantable): void {
    this.grant(grantee, 'Operator', (each) => this.storage.grantOperate(each));
  }

  /** Only a writer with a name gets a policy among the outputs. */
  grantWrite(grantee: IGrantable | undefined, writer: WriterProps, name?: string): void {
    const give: Give = (each) => this.storage.grantUpload(each, writer);
    const role = grantee && importedRole(grantee);
    const id = `Writer-${name ?? (role && `${Names.uniqueId(role)}-${writer.clusters.join('-')}`)}`;
    if (name !== undefined && !this.node.tryFindChild(id))
      this.offer(id, `Adds YARN usage polls for the writer ${name}`, give);
    if (grantee) this.grant(grantee, id, give);
  }

  private grant(grantee: IGrantable, policyId: string, give: Give): void {
    const role = importedRole(grantee);
    const { account } = Stack.of(this);
    const isElsewhere = role && role.env.account !== account && ![role.env.account, account].some(Token.isUnresolved);
    if (role && !isElsewhere) {
      refuseProtected(role);
      role.addManagedPolicy(this.policy(policyId, give));
      return;
    }
    give(grantee);
    const advice = `${USE_PATTERNS}, or name fewer roles of other accounts.`;
    checkDocumentSize("bucket's policy", this.storage.bucket.policy?.document, advice);
    if (isElsewhere && !Resource.isOwnedResource(this.storage.bucket)) this.askForBucketPolicy(role);
  }

  private policy(id: string, give: Give, description?: string): ManagedPolicy {
    const known = this.node.tryFindChild(id);
    if (known instanceof ManagedPolicy) return known;
    const policy = new ManagedPolicy(this, id, { description });
    give(policy);
    const advice = id.startsWith('Writer')
      ? `${USE_PATTERNS}, or divide them among writers that share the role.`
      : 'Shorten the prefix.';
    checkDocumentSize('managed policy', policy.document, advice);
    return policy;
  }

  private offer(id: string, description: string, give: Give): void {
    const value = this.policy(id, give, description).managedPolicyArn;
    new CfnOutput(this, `${id}Policy`, { value, description: `${description}. Attach it to a role or permission set` });
  }

  /** CDK drops a statement for a bucket that it did not make, and says nothing. */
  private askForBucketPolicy(role: IRole): void {
    Annotations.of(this).addWarningV2(
      'hadoop-yarn-usage:bucket-policy',
      `${role.roleArn} is in another account, and the stack does not write the policy of an existing bucket. ` +
        'See that the policy has the statements in the output BucketPolicyStatements, or that role is refused.',
    );
    const id = 'BucketPolicyStatements';
    if (this.node.tryFindChild(id)) return;
    const statements = Token.asAny({ resolve: () => this.storage.unplacedStatements.map((each) => each.toJSON()) });
    new CfnOutput(this, id, {
      value: Stack.of(this).toJsonString(statements),
      description: "Roles of other accounts need these in the bucket's policy",
    });
  }
}

function teamPolicyId(team: string): string {
  return `Team-${teamFolder(team).slice(TEAMS_FOLDER.length, -1)}`;
}

function importedRole(grantee: IGrantable): IRole | undefined {
  return 'roleArn' in grantee && !Resource.isOwnedResource(grantee as IRole) ? (grantee as IRole) : undefined;
}

function refuseProtected({ roleArn }: IRole): void {
  if (!PROTECTED_ROLE.test(roleArn)) return;
  throw new UserError(
    `${roleArn} belongs to IAM Identity Center or to an AWS service, and cannot be given a policy. Leave it out, and ` +
      "add the matching policy among the stack's outputs, such as ReaderPolicy, to its permission set.",
  );
}
