import { Duration, Stack } from 'aws-cdk-lib';
import {
  Alarm,
  AlarmStatusWidget,
  ComparisonOperator,
  type CreateAlarmOptions,
  Dashboard,
  GraphWidget,
  type IAlarm,
  LogQueryWidget,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { SAFE_POLLS } from '../ledger/listing.js';
import { type ClusterMetric, METRIC_NAMESPACE, type StackMetric, silentMinutes } from '../settings/lambda-contract.js';
import type { Cluster, Discovery } from '../settings/settings.js';
import { RECEIVE_MINUTES } from './poller.js';
import type { YarnUsageProps } from './props.js';

export interface MonitoringProps extends Pick<YarnUsageProps, 'alarmTopic' | 'alarmEmails' | 'chargeback'> {
  name: string;
  clusters: Cluster[];
  emr: Discovery | undefined;
  poller: LambdaFunction;
  combiner: LambdaFunction;
  /** These two and any others, by what the dashboard calls them. */
  functions: Record<string, LambdaFunction>;
  newDays: IQueue;
}

const PERIOD_MINUTES = 5;
/** CloudWatch's limit. */
const ALARMS_PER_WIDGET = 100;

/** The alarms, their topic and the dashboard. */
export class Monitoring extends Construct {
  readonly topic: ITopic;
  private readonly alarms: IAlarm[] = [];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: MonitoringProps,
  ) {
    super(scope, id);
    this.topic = props.alarmTopic ?? this.createTopic();
    for (const address of props.alarmEmails ?? []) this.topic.addSubscription(new EmailSubscription(address));
    for (const cluster of props.clusters) this.addClusterAlarms(cluster);
    if (props.emr) this.addEmrAlarm(props.emr);
    this.addStackAlarms();
    this.addDashboard();
  }

  private createTopic(): Topic {
    const topic = new Topic(this, 'Alarms', { displayName: 'YARN usage alarms', enforceSSL: true });
    // The policy that enforces TLS replaces the default one, which is what lets alarms publish.
    topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
    );
    return topic;
  }

  private metric(metricName: ClusterMetric | StackMetric, statistic: string, cluster?: string): Metric {
    const dimensionsMap = { service: this.props.name, ...(cluster && { cluster }) };
    const period = Duration.minutes(PERIOD_MINUTES);
    return new Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap, statistic, period });
  }

  /** By default an alarm sounds for one period above 0. */
  private addAlarm(id: string, metric: Metric, options: Partial<CreateAlarmOptions>): Alarm {
    const alarmName = `${this.props.name}-${id}`;
    const alarm = metric.createAlarm(this, id, {
      alarmName,
      threshold: 0,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...options,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
    // By name, so that the dashboard can be made by an emulator that has no alarms.
    this.alarms.push(Alarm.fromAlarmName(alarm, 'ByName', alarmName));
    return alarm;
  }

  private addClusterAlarms({ name, pollMinutes }: Cluster): void {
    const minutes = silentMinutes(pollMinutes);
    this.addAlarm(`no-poll-${name}`, this.metric('Polls', 'Sum', name), {
      alarmDescription:
        `No poll of ${name} has been stored for ${minutes} minutes. Apps that its ResourceManager forgets ` +
        `meanwhile are lost. Invoke ${this.props.name}-poller with {"action":"check"} to see which link fails.`,
      threshold: 1,
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: Math.ceil(minutes / PERIOD_MINUTES),
      treatMissingData: TreatMissingData.BREACHING,
    }).addOkAction(new SnsAction(this.topic));
    this.addAlarm(`turnover-${name}`, this.metric('MemoryTurnover', 'Maximum', name), {
      alarmDescription:
        `The ResourceManager of ${name} replaces its memory of ended apps in under three polls. Raise ` +
        'yarn.resourcemanager.max-completed-applications, or lower pollMinutes.',
      threshold: 1 / SAFE_POLLS,
      // One busy poll in an hour keeps it on, so that a busy night is one message.
      evaluationPeriods: 60 / PERIOD_MINUTES,
      datapointsToAlarm: 1,
    });
  }

  private addEmrAlarm({ pollMinutes }: Discovery): void {
    const { name } = this.props;
    const period = Duration.minutes(silentMinutes(pollMinutes));
    this.addAlarm('unread-emr-clusters', this.metric('UnreadClusters', 'Sum').with({ period }), {
      alarmDescription:
        'An EMR cluster could be read neither by a poll nor from its archived log, or discovery itself is failing. ' +
        `The dashboard ${name} names the cluster and the cause. The outputs Check and CheckEmr test each link.`,
      // Every successful run of discovery reports this metric, even if it is 0.
      treatMissingData: TreatMissingData.BREACHING,
    });
  }

  private addStackAlarms(): void {
    const { name, poller, combiner, newDays, chargeback } = this.props;
    // Unlike `Errors`, these two metrics ignore a run whose retry succeeds, and a request that was mistyped by hand.
    this.addAlarm('failed-poller-run', poller.metric('AsyncEventsDropped', { statistic: 'Sum' }), {
      alarmDescription: `A poll or sweep failed three times. The cause is on the dashboard ${name}.`,
      evaluationPeriods: 3,
      datapointsToAlarm: 1,
    });
    this.addAlarm('failed-combiner-run', newDays.metricApproximateAgeOfOldestMessage(), {
      alarmDescription: `A new day was not announced, or its month not refreshed. The cause is on the dashboard ${name}.`,
      threshold: Duration.minutes(15).toSeconds(),
    });
    const hasBill = chargeback?.prices.some(({ bill }) => bill);
    const failures = [
      hasBill && 'The bill could not be read',
      chargeback?.budgets && 'A budget could not be checked, or its alert not sent',
    ].filter(Boolean);
    if (failures.length > 0) {
      const id = hasBill ? 'failed-bill-run' : 'failed-budget-run';
      this.addAlarm(id, combiner.metric('AsyncEventsDropped', { statistic: 'Sum' }), {
        alarmDescription: `${failures.join('. Or: ')}. The cause is on the dashboard ${name}.`,
        // It is tried every hour, and a bill that stays unreadable should be one message.
        evaluationPeriods: 120 / PERIOD_MINUTES,
        datapointsToAlarm: 1,
      });
    }
    const silent = this.metric('SilentWriters', 'Maximum').with({ period: Duration.minutes(RECEIVE_MINUTES) });
    this.addAlarm('silent-writer', silent, {
      alarmDescription:
        `A cluster that polls itself has stopped without a final poll. The dashboard ${name} names it. Start its ` +
        'poller again or, if the cluster is gone, retire it.',
      evaluationPeriods: 2,
      datapointsToAlarm: 1,
    }).addOkAction(new SnsAction(this.topic));
    this.addAlarm('refused-poll', this.metric('RefusedPolls', 'Sum'), {
      alarmDescription: `A writer's poll failed a check, and is not billed. The dashboard ${name} gives the reason.`,
      evaluationPeriods: 60 / PERIOD_MINUTES,
      datapointsToAlarm: 1,
    });
    this.addAlarm('partial-day', this.metric('PartialDays', 'Sum'), {
      alarmDescription: `A day was written with apps missing. The dashboard ${name} names the cluster and the reasons.`,
    });
  }

  private addDashboard(): void {
    const { name, clusters } = this.props;
    const functions = Object.entries(this.props.functions);
    const graph = (title: string, left: Metric[]): GraphWidget =>
      new GraphWidget({ title, left, width: 8, leftYAxis: { min: 0, showUnits: false } });
    const byCluster = (metric: ClusterMetric, statistic: string): Metric[] =>
      clusters.map((cluster) => this.metric(metric, statistic, cluster.name).with({ label: cluster.name }));
    const dashboard = new Dashboard(this, 'Dashboard', { dashboardName: name, defaultInterval: Duration.days(1) });
    for (let start = 0; start < this.alarms.length; start += ALARMS_PER_WIDGET) {
      const alarms = this.alarms.slice(start, start + ALARMS_PER_WIDGET);
      dashboard.addWidgets(new AlarmStatusWidget({ title: 'Alarms', alarms, width: 24 }));
    }
    if (clusters.length > 0) {
      dashboard.addWidgets(
        graph('Polls stored', byCluster('Polls', 'Sum')),
        graph('Live apps', byCluster('LiveApps', 'Maximum')),
        graph("Share of the ResourceManager's memory replaced", byCluster('MemoryTurnover', 'Maximum')),
      );
    }
    dashboard.addWidgets(
      graph('Days', [this.metric('DaysWritten', 'Sum'), this.metric('PartialDays', 'Sum')]),
      graph(
        'Errors',
        functions.map(([label, each]) => each.metricErrors({ label })),
      ),
      graph(
        'Longest run (ms)',
        functions.map(([label, each]) => each.metricDuration({ label, statistic: 'Maximum' })),
      ),
      new LogQueryWidget({
        title: 'Warnings and errors',
        logGroupNames: functions.map(([, each]) => each.logGroup.logGroupName),
        queryLines: [
          'fields @timestamp, cluster, day, coalesce(message, type) as what, coalesce(cause, record.errorType, record.status) as why, @log',
          // A run that is out of time or memory logs nothing itself, and Lambda's own report has no level.
          'filter level in ["WARN", "ERROR"] or record.status in ["timeout", "error", "failure"]',
          'sort @timestamp desc',
          'limit 50',
        ],
        width: 24,
      }),
    );
  }
}
